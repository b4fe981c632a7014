/* Compares signatures with plain lists of basic types. */
#include "state/datatype/signature_hash.h"
#include "state/datatype/transport.h"
#include "tests/unit/datatype/random_type.h"
#include "tests/unit/datatype/suite.h"

static struct signature concatenate(struct signature a, struct signature b)
{
    struct signature_sum sum = {0};
    signature_sum_add(&sum, a);
    signature_sum_add(&sum, b);
    return signature_sum_result(&sum);
}

static struct sample a, b;

static void check_prefixes(unsigned seed)
{
    struct signature so_far = {0};
    for (int start = 0; start < a.bytes && start < 200; start += a.basics[start]->size) {
        const struct datatype *element = datatype_of_basic(a.basics[start]);
        if (element->size > 1)
            CHECK(seed, signature_prefix_hash(a.type, start + 1) == SIGNATURE_HASH_SPLIT);
        so_far = concatenate(so_far, signature_of(element, 1));
        CHECK(seed, signature_prefix_hash(a.type, so_far.bytes) == so_far.hash);
        CHECK(seed, signature_fits(so_far, a.type));
    }
}

/* A Fortran or C++ type counts as the C type that it is identical to. */
static bool are_alike(const struct basic_type *first, const struct basic_type *second)
{
    return datatype_of_basic(first)->signature_hash == datatype_of_basic(second)->signature_hash;
}

static void check_difference(unsigned seed)
{
    int common = 0, index = 0, shorter = a.bytes < b.bytes ? a.bytes : b.bytes;
    for (; common < shorter && are_alike(a.basics[common], b.basics[common]); index++)
        common += a.basics[common]->size;
    struct signature_difference difference;
    bool differs = signature_first_difference(a.type, a.count, b.type, b.count, &difference);
    CHECK(seed, differs == (common < shorter));
    if (differs)
        CHECK(seed, difference.index == index && difference.packed_offset == common &&
                        difference.a == a.basics[common] && difference.b == b.basics[common]);
    if (a.bytes <= b.bytes)
        CHECK(seed, signature_fits(signature_of(a.type, a.count), b.type) == !differs);
}

static void check_transport(unsigned seed)
{
    static unsigned char bytes[1 << 16];
    const struct datatype *copy =
        datatype_import(bytes, datatype_export_signature(a.type, bytes, sizeof bytes));
    struct signature_difference difference;
    CHECK(seed, copy->size == a.type->size && copy->signature_hash == a.type->signature_hash);
    CHECK(seed, !signature_first_difference(copy, 1, a.type, 1, &difference));
    datatype_release(copy);
}

static void signatures_follow_the_list_of_basic_types(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        random_seed(seed);
        sample_make(&a);
        sample_make(&b);
        check_prefixes(seed);
        check_difference(seed);
        check_transport(seed);
        sample_free(&a);
        sample_free(&b);
    }
}

int run_signature_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(signatures_follow_the_list_of_basic_types)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
