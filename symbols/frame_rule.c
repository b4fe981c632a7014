#include "symbols/frame_rule.h"

#include "base/hash_mix.h"

#include <dwarf.h>
#include <string.h>

enum { LONG_FDE_BYTES = 256, OPERAND_MASK = 0x3f, WORD = sizeof(void *) };

static struct cfi_bytes take_bytes(struct cfi_bytes *bytes, uint64_t size)
{
    const uint8_t *start = bytes->next;
    bytes->next = size < (uint64_t)(bytes->end - start) ? start + size : bytes->end;
    return (struct cfi_bytes){start, bytes->next};
}

static uint64_t take_fixed(struct cfi_bytes *bytes, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && bytes->next < bytes->end; i++)
        value |= (uint64_t)*bytes->next++ << 8 * i;
    return value;
}

static uint64_t take_leb128(struct cfi_bytes *bytes, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = take_fixed(bytes, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t take_unsigned(struct cfi_bytes *bytes)
{
    return take_leb128(bytes, false);
}

static int64_t take_signed(struct cfi_bytes *bytes)
{
    return (int64_t)take_leb128(bytes, true);
}

/* What follows the length of a CIE or an FDE. Empty for the 64-bit format. */
static struct cfi_bytes entry_at(const uint8_t *start)
{
    uint32_t length;
    memcpy(&length, start, sizeof length);
    start += sizeof length;
    return (struct cfi_bytes){start, start + (length == UINT32_MAX ? 0 : length)};
}

/* 0 if the size varies. */
static unsigned encoded_bytes(uint64_t encoding)
{
    static const uint8_t sizes[8] = {[DW_EH_PE_absptr] = WORD,
                                     [DW_EH_PE_udata2] = 2,
                                     [DW_EH_PE_udata4] = 4,
                                     [DW_EH_PE_udata8] = 8};
    return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

/* Leaves `cie` at its instructions. The letter S, for a signal frame, is among those refused. */
static bool read_cie(struct cfi_machine *machine, struct cfi_bytes *cie)
{
    if (take_fixed(cie, 4) != 0 || take_fixed(cie, 1) != 1 || take_fixed(cie, 1) != 'z')
        return false;
    struct cfi_bytes letters = *cie;
    while (take_fixed(cie, 1))
        continue;
    machine->code_factor = take_unsigned(cie);
    machine->data_factor = take_signed(cie);
    machine->return_register = take_fixed(cie, 1);
    machine->address_bytes = WORD;
    struct cfi_bytes data = take_bytes(cie, take_unsigned(cie));
    for (uint64_t letter; (letter = take_fixed(&letters, 1));) {
        if (letter == 'B' || letter == 'G') /* AArch64's second key, and its tagged stacks */
            continue;
        unsigned size = encoded_bytes(take_fixed(&data, 1));
        if (letter == 'R' && size)
            machine->address_bytes = size;
        else if (letter == 'P' && size)
            take_bytes(&data, size);
        else if (letter != 'L')
            return false;
    }
    return true;
}

static struct cfi_saved *column(struct cfi_machine *machine, struct cfi_row *row, uint64_t number)
{
    return number == machine->return_register ? &row->return_address
           : number == DWARF_FP               ? &row->fp
           : number == DWARF_SP               ? &row->sp
                                              : &machine->ignored;
}

/* gcc describes a frame that it has realigned by these two expressions. */
static void define_cfa_by_expression(struct cfi_row *row, struct cfi_bytes expression)
{
    bool is_from_fp = take_fixed(&expression, 1) == DW_OP_breg0 + DWARF_FP;
    row->cfa_register = DWARF_FP;
    row->cfa_offset = take_signed(&expression);
    bool is_loaded = take_fixed(&expression, 1) == DW_OP_deref && expression.next == expression.end;
    row->cfa_form = is_from_fp && is_loaded ? CFA_IS_LOADED : CFA_IS_OTHER;
}

static struct cfi_saved saved_by_expression(struct cfi_bytes expression)
{
    bool is_at_fp = expression.end - expression.next == 2 &&
                    take_fixed(&expression, 2) == DW_OP_breg0 + DWARF_FP;
    return (struct cfi_saved){is_at_fp ? SAVED_AT_FP : SAVED_ELSEWHERE, 0};
}

/* The product is unsigned, since it may overflow. */
static struct cfi_saved saved_at_cfa(const struct cfi_machine *machine, uint64_t factored_offset)
{
    return (struct cfi_saved){SAVED_AT_CFA, (int64_t)(factored_offset * machine->data_factor)};
}

static bool change_column(struct cfi_machine *machine, unsigned code, uint64_t number,
                          struct cfi_bytes *program)
{
    struct cfi_saved *saved = column(machine, &machine->row, number);
    if (code == DW_CFA_offset_extended)
        *saved = saved_at_cfa(machine, take_unsigned(program));
    else if (code == DW_CFA_offset_extended_sf)
        *saved = saved_at_cfa(machine, take_signed(program));
    else if (code == DW_CFA_restore_extended)
        *saved = *column(machine, &machine->initial, number);
    else if (code == DW_CFA_undefined)
        saved->place = SAVED_UNDEFINED;
    else if (code == DW_CFA_same_value)
        saved->place = SAVED_NOT;
    else if (code == DW_CFA_register)
        *saved = (struct cfi_saved){SAVED_ELSEWHERE, (int64_t)take_unsigned(program)};
    else if (code == DW_CFA_expression)
        *saved = saved_by_expression(take_bytes(program, take_unsigned(program)));
    else
        return false;
    return true;
}

static bool run_instruction(struct cfi_machine *machine, struct cfi_bytes *program)
{
    struct cfi_row *row = &machine->row;
    unsigned code = take_fixed(program, 1), operand = code & OPERAND_MASK;
    switch (code > OPERAND_MASK ? code - operand : code) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on AArch64: the return address is signed, or no longer */
        return true;
    case DW_CFA_advance_loc:
        machine->pc += operand * machine->code_factor;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->pc +=
            take_fixed(program, 1U << (code - DW_CFA_advance_loc1)) * machine->code_factor;
        return true;
    case DW_CFA_def_cfa:
        row->cfa_form = CFA_IS_SUM;
        row->cfa_register = take_unsigned(program);
        row->cfa_offset = (int64_t)take_unsigned(program);
        return true;
    case DW_CFA_def_cfa_register:
        row->cfa_register = take_unsigned(program);
        return row->cfa_form == CFA_IS_SUM;
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = (int64_t)take_unsigned(program);
        return row->cfa_form == CFA_IS_SUM;
    case DW_CFA_def_cfa_expression:
        define_cfa_by_expression(row, take_bytes(program, take_unsigned(program)));
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == REMEMBERED_ROWS_MAX)
            return false;
        machine->remembered[machine->remembered_count++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (!machine->remembered_count)
            return false;
        *row = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_GNU_args_size:
        take_unsigned(program);
        return true;
    case DW_CFA_offset:
        return change_column(machine, DW_CFA_offset_extended, operand, program);
    case DW_CFA_restore:
        return change_column(machine, DW_CFA_restore_extended, operand, program);
    default:
        return change_column(machine, code, take_unsigned(program), program);
    }
}

static bool run_up_to(struct cfi_machine *machine, uintptr_t pc)
{
    while (machine->program.next < machine->program.end && machine->pc <= pc)
        if (!run_instruction(machine, &machine->program))
            return false;
    machine->reached = pc;
    return true;
}

/* 0 if it is not saved in the frame. */
static int64_t offset_in_frame(struct cfi_saved saved)
{
    return saved.place == SAVED_AT_CFA && saved.offset < 0 ? saved.offset : 0;
}

static struct frame_rule rule_of_row(const struct cfi_row *row)
{
    struct frame_rule rule = {.cfa_offset = (int32_t)row->cfa_offset, .shape = FRAME_ODD};
    if (row->return_address.place == SAVED_UNDEFINED)
        return (struct frame_rule){.shape = FRAME_OUTERMOST};
    int64_t return_offset = offset_in_frame(row->return_address);
#if ARCH_HAS_LINK_REGISTER
    rule.return_offset = (int32_t)return_offset;
#endif
    if (frame_return_offset(rule) != return_offset ||
        (!return_offset && row->return_address.place != SAVED_NOT) || row->sp.place != SAVED_NOT ||
        rule.cfa_offset != row->cfa_offset)
        return rule;
    if (row->cfa_form == CFA_IS_LOADED && row->fp.place == SAVED_AT_FP)
        rule.shape = FRAME_REALIGNED;
    __typeof__(rule.fp_offset) fp_offset = (__typeof__(fp_offset))offset_in_frame(row->fp);
    rule.fp_offset = fp_offset == row->fp.offset ? fp_offset : 0;
    if (row->cfa_form == CFA_IS_SUM && (rule.fp_offset || row->fp.place == SAVED_NOT))
        rule.shape = row->cfa_register == DWARF_SP   ? FRAME_FROM_SP
                     : row->cfa_register == DWARF_FP ? FRAME_FROM_FP
                                                     : FRAME_ODD;
    return rule;
}

/* The last FDE that starts at or before `pc`, and that start. NULL if there is none. */
static const uint8_t *find_fde(const void *table, uintptr_t pc, uintptr_t *start)
{
    const struct {
        uint8_t version, pointer_encoding, count_encoding, entry_encoding;
        uint32_t pointer, count;
        struct {
            int32_t start, fde;
        } entries[];
    } *header = table;
    if (header->version != 1 || encoded_bytes(header->pointer_encoding) != 4 ||
        header->count_encoding != DW_EH_PE_udata4 ||
        header->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    uint32_t low = 0, high = header->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)table + header->entries[middle].start <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    *start = (uintptr_t)table + header->entries[low - 1].start;
    return (const uint8_t *)table + header->entries[low - 1].fde;
}

/* Runs the CIE, and leaves the machine at the FDE's first instruction. */
static bool machine_start(struct cfi_machine *machine, const uint8_t *fde_start,
                          uintptr_t code_start)
{
    struct cfi_bytes fde = entry_at(fde_start);
    uint64_t distance = take_fixed(&fde, 4);
    *machine = (struct cfi_machine){.program = entry_at(fde_start + sizeof(uint32_t) - distance),
                                    .pc = code_start};
    if (!distance || !read_cie(machine, &machine->program) || !run_up_to(machine, code_start))
        return false;
    take_bytes(&fde, machine->address_bytes);
    machine->code_end = code_start + take_fixed(&fde, machine->address_bytes);
    take_bytes(&fde, take_unsigned(&fde));
    machine->initial = machine->row;
    machine->program = fde;
    machine->fde = fde_start;
    return true;
}

struct frame_rule frame_rule_at(struct frame_rule_reader *reader, const void *table, uintptr_t pc)
{
    uintptr_t start;
    const uint8_t *fde = find_fde(table, pc, &start);
    if (!fde)
        return (struct frame_rule){.shape = FRAME_ODD};
    struct cfi_bytes contents = entry_at(fde);
    struct cfi_machine *machine = contents.end - contents.next < LONG_FDE_BYTES
                                      ? &reader->for_short
                                      : &reader->for_long[hash_slot((uintptr_t)fde, LONG_FDE_BITS)];
    bool can_go_on = machine->fde == fde && machine->reached <= pc;
    if ((can_go_on || machine_start(machine, fde, start)) && pc < machine->code_end &&
        run_up_to(machine, pc))
        return rule_of_row(&machine->row);
    machine->fde = NULL;
    return (struct frame_rule){.shape = FRAME_ODD};
}

uintptr_t frame_rule_function_at(const void *table, uintptr_t pc)
{
    uintptr_t start;
    return find_fde(table, pc, &start) ? start : 0;
}
