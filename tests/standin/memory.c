#include "standin/memory.h"

#include "standin/module.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Wide enough that an index which is one row out still lands in it. */
#define GUARD_BYTES ((size_t)1 << 20)

typedef struct region {
    unsigned char *pages, *data;
    size_t page_bytes, bytes;
    bool open;
    struct region *next;
} region;

static region *regions;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static bool set_open(region *at, bool open)
{
    at->open = open;
    return mprotect(at->pages, at->page_bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

static void unmap(const region *at)
{
    munmap(at->pages - GUARD_BYTES, at->page_bytes + 2 * GUARD_BYTES);
}

void *region_create(size_t bytes, size_t alignment)
{
    size_t page_bytes = round_up(bytes, (size_t)getpagesize());
    unsigned char *mapping =
        mmap(NULL, page_bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    unsigned char *pages = mapping + GUARD_BYTES;
    region made = {
        pages, pages + page_bytes - round_up(bytes, alignment), page_bytes, bytes, false, regions};
    region *kept = set_open(&made, true) ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        unmap(&made);
        return NULL;
    }
    memset(pages, STANDIN_POISON, page_bytes);
    set_open(&made, false);
    *kept = made;
    regions = kept;
    return made.data;
}

result region_destroy(void *data)
{
    for (region **link = &regions; *link; link = &(*link)->next) {
        region *at = *link;
        if (at->data == data) {
            *link = at->next;
            unmap(at);
            free(at);
            return SUCCESS;
        }
    }
    return refuse(INVALID_VALUE, "%p is not the start of an allocation", data);
}

size_t regions_bytes(void)
{
    size_t total = 0;
    for (const region *at = regions; at; at = at->next)
        total += at->bytes;
    return total;
}

/* Huge for an address before the start. */
static size_t offset_from(const void *start, const void *address)
{
    return (uintptr_t)address - (uintptr_t)start;
}

bool region_open(const void *start, size_t bytes)
{
    for (region *at = regions; at; at = at->next)
        if (bytes <= at->bytes && offset_from(at->data, start) <= at->bytes - bytes)
            return set_open(at, true);
    return false;
}

bool region_open_on_fault(const void *address)
{
    for (region *at = regions; at; at = at->next)
        if (!at->open && offset_from(at->pages, address) < at->page_bytes)
            return set_open(at, true);
    return false;
}

void region_locate(const void *address, char *text, size_t room)
{
    (void)snprintf(text, room, "%p, which is near no allocation", address);
    for (const region *at = regions; at; at = at->next)
        if (offset_from(at->pages - GUARD_BYTES, address) < at->page_bytes + 2 * GUARD_BYTES)
            (void)snprintf(text, room, "byte %td of an allocation of %zu",
                           (ptrdiff_t)offset_from(at->data, address), at->bytes);
}

static result check_slack(const unsigned char *from, const unsigned char *to)
{
    for (; from < to; from++)
        if (*from != STANDIN_POISON) {
            char place[128];
            region_locate(from, place, sizeof place);
            return refuse(ILLEGAL_ADDRESS, "a kernel wrote to %s", place);
        }
    return SUCCESS;
}

result regions_close(void)
{
    result outcome = SUCCESS;
    for (region *at = regions; at; at = at->next) {
        if (!at->open)
            continue;
        if (outcome == SUCCESS)
            outcome = check_slack(at->pages, at->data);
        if (outcome == SUCCESS)
            outcome = check_slack(at->data + at->bytes, at->pages + at->page_bytes);
        set_open(at, false);
    }
    return outcome;
}
