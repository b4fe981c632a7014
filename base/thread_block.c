#include "base/thread_block.h"

#include <pthread.h>
#include <sys/mman.h>

struct block {
    struct block *next;
    void **pointer;
    size_t bytes;
    max_align_t data[];
};

static pthread_key_t blocks_key;

static void release_blocks(void *first)
{
    for (struct block *block = first, *next; block; block = next) {
        next = block->next;
        *block->pointer = NULL;
        munmap(block, block->bytes);
    }
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&blocks_key, release_blocks);
}

void *thread_block_create(void *pointer, size_t size)
{
    size_t bytes = sizeof(struct block) + size;
    struct block *block =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    *block = (struct block){pthread_getspecific(blocks_key), pointer, bytes};
    pthread_setspecific(blocks_key, block);
    return *block->pointer = block->data;
}
