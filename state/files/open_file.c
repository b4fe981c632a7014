#include "state/files/open_file.h"

#include <sys/param.h>
#include <utlist.h>

struct open_file *open_files;

void open_file_add(struct open_file *file)
{
    struct open_file **link = &open_files;
    while (*link && (*link)->peers->id < file->peers->id)
        link = &(*link)->next;
    file->next = *link;
    *link = file;
}

void open_file_free(struct open_file *file)
{
    LL_DELETE(open_files, file);
    file_history_free(&file->history);
    datatype_release(file->view.filetype);
    clock_release(file->clock_at_sync);
    free(file->name);
    free(file->path);
    free(file);
}

void open_file_note_write(struct open_file *file, int64_t from, int64_t bytes)
{
    struct file_usage *usage = &file->usage;
    usage->low = MIN(usage->low, view_offset(file->view, from));
    usage->high = MAX(usage->high, view_offset(file->view, from + bytes - 1) + 1);
}
