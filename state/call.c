#include "state/call.h"

#include "state/descriptors.h"

static const struct parameter *parameter_at(const struct call *call, const void *field)
{
    const struct function *function = call->function;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        if ((const char *)call + function->parameters[index].offset == field)
            return &function->parameters[index];
    }
    return NULL;
}

/* One parameter may fill the same field of several buffers; the table notes only the first. */
static const struct parameter *parameter_in_first_buffer(const struct call *call, const char *field)
{
    enum descriptor descriptor = call->function->descriptor;
    const struct buffer *first =
        descriptor == DESCRIPTOR_TRANSFER     ? &((const struct transfer *)call)->send
        : descriptor == DESCRIPTOR_COLLECTIVE ? &((const struct collective *)call)->send
        : descriptor == DESCRIPTOR_RMA_ACCESS ? &((const struct rma_access *)call)->origin
                                              : NULL;
    size_t count = descriptor == DESCRIPTOR_RMA_ACCESS ? 4 : 2;
    size_t offset = (uintptr_t)field - (uintptr_t)first;
    if (!first || offset >= count * sizeof *first)
        return NULL;
    return parameter_at(call, (const char *)first + offset % sizeof *first);
}

const struct parameter *call_parameter(const struct call *call, const void *field)
{
    return parameter_at(call, field) ?: parameter_in_first_buffer(call, field);
}

const char *call_parameter_name(const struct call *call, const void *field)
{
    const struct parameter *parameter = call_parameter(call, field);
    return parameter ? parameter->name : NULL;
}

const char *call_buffer_name(const struct call *call, const struct buffer *buffer)
{
    enum descriptor descriptor = call->function->descriptor;
    const struct local_access *local = (const struct local_access *)call;
    if (descriptor == DESCRIPTOR_LOCAL_ACCESS && buffer == &local->packed)
        return call_parameter_name(call, &local->packed_start);
    if (descriptor == DESCRIPTOR_COLLECTIVE && buffer->is_in_place)
        buffer = &((const struct collective *)call)->receive;
    return call_parameter_name(call, &buffer->address);
}
