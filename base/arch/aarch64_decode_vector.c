/* What AArch64's floating-point and NEON instructions read and write. */
#include "base/arch/aarch64_fields.h"

#include "base/macros.h"

/* D, N, M and A are the fields of registers, which are vectors unless a flag says otherwise. */
enum operands {
    FROM_N = 1 << 0,
    FROM_M = 1 << 1,
    FROM_A = 1 << 2,
    FROM_D = 1 << 3,
    FROM_FLAGS = 1 << 4,
    TO_FLAGS = 1 << 5, /* and not to D */
    GENERAL_N = 1 << 6 | FROM_N,
    GENERAL_D = 1 << 7,
    TABLE_N = 1 << 8 | FROM_N,

    BINARY = FROM_N | FROM_M,
};

/* The first row that fits counts. Most rows for vectors also fit their scalar forms. */
static const struct row {
    uint32_t mask, value;
    uint8_t operation;
    uint16_t operands;
} rows[] = {
    {0x5f000000, 0x1f000000, OP_COMPUTE, BINARY | FROM_A},    /* fmadd */
    {0x5f220000, 0x1e020000, OP_COMPUTE, GENERAL_N},          /* from fixed point */
    {0x5f200000, 0x1e000000, OP_COMPUTE, FROM_N | GENERAL_D}, /* to fixed point */
    {0x5f3ffc00, 0x1e2f0000, OP_MOVE, GENERAL_N | FROM_D},    /* fmov to the upper half */
    {0x5f3ffc00, 0x1e270000, OP_MOVE, GENERAL_N},             /* fmov */
    {0x5f37fc00, 0x1e260000, OP_MOVE, FROM_N | GENERAL_D},
    {0x5f26fc00, 0x1e220000, OP_COMPUTE, GENERAL_N},          /* scvtf */
    {0x5f22fc00, 0x1e200000, OP_COMPUTE, FROM_N | GENERAL_D}, /* fcvtzs */
    {0x5f3ffc00, 0x1e204000, OP_MOVE, FROM_N},                /* fmov */
    {0x5f207c00, 0x1e204000, OP_COMPUTE, FROM_N},             /* fabs, fsqrt, fcvt */
    {0x5f203c08, 0x1e202008, OP_COMPUTE, FROM_N | TO_FLAGS},  /* fcmp with 0 */
    {0x5f203c00, 0x1e202000, OP_COMPUTE, BINARY | TO_FLAGS},
    {0x5f201c00, 0x1e201000, OP_MOVE, 0},                                /* fmov of a constant */
    {0x5f200c00, 0x1e200400, OP_SELECT, BINARY | FROM_FLAGS | TO_FLAGS}, /* fccmp */
    {0x5f200c00, 0x1e200800, OP_COMPUTE, BINARY},                        /* fadd */
    {0x5f200c00, 0x1e200c00, OP_SELECT, BINARY | FROM_FLAGS},            /* fcsel */
    {0x5e000000, 0x1e000000, OP_UNKNOWN, 0},

    /* Lanes. */
    {0xafe0fc00, 0x0e000400, OP_PICK, FROM_N},             /* dup */
    {0xbfe0fc00, 0x0e000c00, OP_MOVE, GENERAL_N},          /* dup */
    {0xbfe0fc00, 0x0e001c00, OP_MOVE, GENERAL_N | FROM_D}, /* ins */
    {0xbfe0ec00, 0x0e002c00, OP_PICK, FROM_N | GENERAL_D}, /* umov */
    {0xbfe08400, 0x2e000400, OP_PICK, FROM_N | FROM_D},    /* ins */
    {0xbfe09c00, 0x0e000000, OP_PICK, TABLE_N | FROM_M},   /* tbl */
    {0xbf208c00, 0x0e000800, OP_PICK, BINARY},             /* zip, uzp, trn */
    {0xbfe08400, 0x2e000000, OP_PICK, BINARY},             /* ext */

    /* Three registers of one size. */
    {0xbfa0fc00, 0x0e201c00, OP_AND, BINARY},              /* and, bic */
    {0xbfe0fc00, 0x2e201c00, OP_COMPUTE, BINARY},          /* eor */
    {0xbf20fc00, 0x2e201c00, OP_SELECT, BINARY | FROM_D},  /* bsl, bit, bif */
    {0x8f20e400, 0x0e204400, OP_PICK, BINARY},             /* shifts */
    {0x8f20fc00, 0x0e207c00, OP_COMPUTE, BINARY | FROM_D}, /* saba */
    {0x8f20fc00, 0x0e209400, OP_COMPUTE, BINARY | FROM_D}, /* mla */
    {0x8f20fc00, 0x0e20cc00, OP_COMPUTE, BINARY | FROM_D}, /* fmla */
    {0xaf20fc00, 0x0e20ec00, OP_PICK, BINARY | FROM_D},    /* fmlal */
    {0x8f200400, 0x0e200400, OP_COMPUTE, BINARY},

    /* Of different sizes. Those that narrow may keep half of D. */
    {0x8f20cc00, 0x0e204000, OP_PICK, BINARY | FROM_D}, /* addhn, sabal */
    {0x8f20cc00, 0x0e208000, OP_PICK, BINARY | FROM_D}, /* smlal */
    {0x8f200c00, 0x0e200000, OP_PICK, BINARY},

    /* Two registers. */
    {0x8f3ffc00, 0x0e203800, OP_COMPUTE, FROM_N | FROM_D}, /* suqadd */
    {0x8f3ffc00, 0x0e206800, OP_COMPUTE, FROM_N | FROM_D}, /* sadalp */
    {0x8f3fbc00, 0x0e213800, OP_PICK, FROM_N},             /* shll, fcvtl */
    {0xdf3f8c00, 0x4e210800, OP_PICK, FROM_N | FROM_D},    /* xtn2, fcvtn2 */
    {0x8f3f8c00, 0x0e210800, OP_PICK, FROM_N},
    {0x8f2e0c00, 0x0e200800, OP_COMPUTE, FROM_N}, /* also across lanes */

    /* With a constant. */
    {0x9ff8c400, 0x0f00c400, OP_MOVE, 0},               /* movi, fmov */
    {0x9ff81400, 0x0f001400, OP_PICK, FROM_D},          /* orr, bic */
    {0x9ff80400, 0x0f000400, OP_MOVE, 0},               /* movi */
    {0x8f80dc00, 0x0f001400, OP_PICK, FROM_N | FROM_D}, /* ssra */
    {0xaf80ec00, 0x2f004400, OP_PICK, FROM_N | FROM_D}, /* sri, sli */
    {0xdf80e400, 0x4f008400, OP_PICK, FROM_N | FROM_D}, /* shrn2 */
    {0x8f800400, 0x0f000400, OP_PICK, FROM_N},

    /* With one lane of M, of 32 or 64 bits. */
    {0xaf80b400, 0x0f801000, OP_PICK, BINARY | FROM_D}, /* fmla */
    {0xaf80b400, 0x2f800000, OP_PICK, BINARY | FROM_D}, /* mla */
    {0xaf80e400, 0x0f808000, OP_PICK, BINARY},          /* mul, fmul */
};

static unsigned bytes_of(uint32_t word, unsigned operands)
{
    static const uint8_t scalar_bytes[] = {4, 8, 8, 2};
    if (!bit(word, 28))
        return 8 << bit(word, 30);
    if (bit(word, 30))
        return 8;
    return (operands & GENERAL_N) == GENERAL_N ? 4 << bit(word, 31)
                                               : scalar_bytes[bits(word, 22, 2)];
}

void aarch64_decode_vector(uint32_t word, struct instruction *in)
{
    const struct row *row = rows;
    while (row < rows + LENGTH_OF(rows) && (word & row->mask) != row->value)
        row++;
    if (row == rows + LENGTH_OF(rows) || row->operation == OP_UNKNOWN)
        return;
    unsigned operands = row->operands;
    unsigned count = (operands & TABLE_N) == TABLE_N ? bits(word, 13, 2) + 1 : operands & FROM_N;
    register_set d = operands & GENERAL_D ? general(word, RD) : vectors(word, RD, 1);
    register_set n =
        (operands & GENERAL_N) == GENERAL_N ? general(word, RN) : vectors(word, RN, count);
    in->operation = row->operation;
    in->bytes = bytes_of(word, operands);
    in->targets = operands & TO_FLAGS ? REGISTER_BIT(FLAGS) : d;
    in->sources = n | vectors(word, RM, !!(operands & FROM_M)) |
                  vectors(word, RA, !!(operands & FROM_A)) | (operands & FROM_D ? d : 0) |
                  (operands & FROM_FLAGS ? REGISTER_BIT(FLAGS) : 0);
    if ((word & 0xbfe0fc00) == 0x0ea01c00 && in->sources == n) /* orr with itself */
        in->operation = OP_MOVE;
}
