#include "standin/context.h"

#include "standin/api.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB 1024
#define DEFAULT_MEMORY ((size_t)8 << 30) /* less than any of the cards has: it is the host's */

/* From the table of compute capabilities in NVIDIA's CUDA C++ Programming Guide. */
static const card cards[] = {
    {"H100", 90, 132, 227 * KIB, DEFAULT_MEMORY},
    {"A100", 80, 108, 163 * KIB, DEFAULT_MEMORY},
    {"RTX 4090", 89, 128, 99 * KIB, DEFAULT_MEMORY},
};

static struct {
    card card;
    pthread_mutex_t lock;
    size_t counts[STANDIN_COUNTERS];
    result fault;
    char fault_reason[512];
} primary = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local unsigned pushes;

const card *context_card(void)
{
    return &primary.card;
}

result context_enter(void)
{
    if (pushes == 0)
        return refuse(INVALID_CONTEXT, "this thread has no current context");
    pthread_mutex_lock(&primary.lock);
    if (primary.fault != SUCCESS)
        return context_leave(refuse(primary.fault, "%s", primary.fault_reason));
    return SUCCESS;
}

result context_leave(result outcome)
{
    pthread_mutex_unlock(&primary.lock);
    return outcome;
}

void context_break(result fault)
{
    primary.fault = fault;
    (void)snprintf(primary.fault_reason, sizeof primary.fault_reason, "%s", latest_reason());
}

void context_count(standin_counter counter)
{
    primary.counts[counter]++;
}

void context_add(standin_counter counter, size_t amount)
{
    primary.counts[counter] += amount;
}

size_t standin_count(standin_counter counter)
{
    return primary.counts[counter];
}

void standin_set_memory(size_t bytes)
{
    primary.card.memory = bytes;
}

result cuInit(unsigned flags)
{
    (void)flags;
    const char *name = getenv("HELIOX_STANDIN_CARD");
    const char *memory = getenv("HELIOX_STANDIN_MEMORY");
    for (size_t i = 0; i < sizeof cards / sizeof *cards; i++)
        if (!name || strcmp(name, cards[i].name) == 0) {
            primary.card = cards[i];
            if (memory)
                primary.card.memory = strtoull(memory, NULL, 0);
            return SUCCESS;
        }
    return refuse(NO_DEVICE, "no CUDA-capable device is detected");
}

result cuDriverGetVersion(int *version)
{
    const char *given = getenv("HELIOX_STANDIN_VERSION");
    *version = given ? (int)strtol(given, NULL, 10) : 13000;
    return SUCCESS;
}

static result check_device(int device)
{
    if (!primary.card.name)
        return refuse(NOT_INITIALIZED, "cuInit has not succeeded");
    return device == 0 ? SUCCESS : refuse(INVALID_DEVICE, "there is no device %d", device);
}

result cuDeviceGetCount(int *count)
{
    *count = 1;
    return check_device(0);
}

result cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return check_device(ordinal);
}

result cuDeviceGetName(char *name, int bytes, int device)
{
    result outcome = check_device(device);
    if (outcome == SUCCESS)
        (void)snprintf(name, (size_t)bytes, "stand-in for an %s", primary.card.name);
    return outcome;
}

/* Each process has a card of its own. */
result cuDeviceGetUuid_v2(void *uuid, int device)
{
    const char *given = getenv("HELIOX_STANDIN_UUID");
    long words[2] = {given ? strtol(given, NULL, 10) : getpid()};
    memcpy(uuid, words, sizeof words);
    return check_device(device);
}

result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const card *own = &primary.card;
    const struct {
        int attribute, value;
    } known[] = {{16, own->multiprocessors},
                 {75, own->architecture / 10},
                 {76, own->architecture % 10},
                 {97, own->shared_per_block}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].attribute == attribute) {
            *value = known[i].value;
            return check_device(device);
        }
    return refuse(INVALID_VALUE, "the stand-in lacks device attribute %d", attribute);
}

result cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &primary;
    return check_device(device);
}

result cuCtxPushCurrent_v2(void *context)
{
    if (context != &primary)
        return refuse(INVALID_CONTEXT, "no such context");
    pushes++;
    return SUCCESS;
}

result cuCtxPopCurrent_v2(void **context)
{
    if (pushes == 0)
        return refuse(INVALID_CONTEXT, "this thread has no current context");
    pushes--;
    *context = &primary;
    return SUCCESS;
}

result cuCtxGetCurrent(void **context)
{
    *context = pushes > 0 ? &primary : NULL;
    return SUCCESS;
}
