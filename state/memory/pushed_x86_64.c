#include "state/memory/call_source.h"

#include "base/arch/processor.h"

#include <dwarf.h>
#include <stdlib.h>

#ifdef __x86_64__
enum { DWARF_BX = 3, DWARF_R15 = 15 };

struct cfi_row {
    int64_t cfa_offset; /* from the stack pointer; negative if it is not counted from there */
    unsigned saved_registers;
    Dwarf_Addr end;
};

static struct cfi_row cfi_row_at(Dwarf_CFI *cfi, Dwarf_Addr pc)
{
    struct cfi_row row = {.cfa_offset = -1};
    Dwarf_Frame *frame;
    Dwarf_Op *ops, storage[3];
    size_t count;
    if (!cfi || dwarf_cfi_addrframe(cfi, pc, &frame) != 0)
        return row;
    if (dwarf_frame_info(frame, NULL, &row.end, NULL) >= 0 &&
        dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
        ops->number == DWARF_SP)
        row.cfa_offset = (int64_t)ops->number2;
    for (int number = DWARF_BX; number <= DWARF_R15; number++)
        if (dwarf_frame_register(frame, number, storage, &ops, &count) == 0 && count > 0 &&
            number != DWARF_SP)
            row.saved_registers++;
    free(frame);
    return row;
}

/* Clang's prologue ends with the row that tells where the registers were saved. */
int64_t clang_pushed_bytes(Dwfl_Module *module, Dwarf_Die *function, Dwarf_Addr pc)
{
    Dwarf_Addr bias, entry;
    Dwarf_CFI *cfi = dwfl_module_eh_cfi(module, &bias);
    struct cfi_row at_call = cfi_row_at(cfi, pc);
    if (at_call.cfa_offset < 0 || dwarf_lowpc(function, &entry) != 0)
        return -1;
    struct cfi_row row = cfi_row_at(cfi, entry);
    while (row.cfa_offset >= 0 && row.end <= pc &&
           (row.cfa_offset == sizeof(void *) || row.saved_registers != at_call.saved_registers))
        row = cfi_row_at(cfi, row.end);
    int64_t pushed = at_call.cfa_offset - row.cfa_offset;
    return row.cfa_offset >= 0 && pushed % 16 == 0 && pushed <= 128 ? pushed : -1;
}
#else
int64_t clang_pushed_bytes(Dwfl_Module *module, Dwarf_Die *function, Dwarf_Addr pc)
{
    (void)module, (void)function, (void)pc;
    return 0;
}
#endif
