#include "device/pool.h"

#include "base/memory.h"

#include <pthread.h>
#include <string.h>

#define MAX_IDLE_BLOCKS 256

/* Idle bytes are capped at the most that was ever in use at once, or at this if that is more. */
#define MIN_IDLE_CAP ((size_t)64 << 20)

struct hx_pool {
    pthread_mutex_t lock;
    hx_block idle[MAX_IDLE_BLOCKS]; /* oldest first */
    size_t idle_count;
    size_t idle_bytes, used_bytes;
    size_t peak_used_bytes, peak_held_bytes;
};

static hx_pool host_pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_host_pool(void)
{
    pthread_mutex_lock(&host_pool.lock);
}

static void unlock_host_pool(void)
{
    pthread_mutex_unlock(&host_pool.lock);
}

hx_pool *hx_host_pool(void)
{
    return &host_pool;
}

/* A child must not inherit the lock from a thread that does not exist there. */
__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(lock_host_pool, unlock_host_pool, unlock_host_pool);
}

hx_pool *hx_pool_create(void)
{
    hx_pool *pool = hx_allocate(1, sizeof *pool);
    if (pool)
        pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

static hx_block remove_idle(hx_pool *pool, size_t index)
{
    hx_block block = pool->idle[index];
    pool->idle_count--;
    pool->idle_bytes -= block.bytes;
    memmove(&pool->idle[index], &pool->idle[index + 1], (pool->idle_count - index) * sizeof block);
    return block;
}

static void evict(hx_device *device, size_t max_bytes, size_t max_count)
{
    hx_pool *pool = device->pool;
    while (pool->idle_bytes > max_bytes || pool->idle_count > max_count) {
        hx_block block = remove_idle(pool, 0);
        device->methods->free(device, block.data, block.bytes);
    }
}

/* The newest block that wastes at most a quarter, since it is the likeliest to be in cache. */
static hx_block reuse(hx_pool *pool, size_t bytes)
{
    for (size_t i = pool->idle_count; i-- > 0;)
        if (pool->idle[i].bytes >= bytes && pool->idle[i].bytes - bytes <= bytes / 4)
            return remove_idle(pool, i);
    return (hx_block){NULL, 0};
}

static hx_block allocate(hx_device *device, size_t bytes)
{
    bool had_error = hx_error_code() != HX_OK;
    void *data = device->methods->allocate(device, bytes);
    if (!data && device->pool->idle_count > 0) {
        evict(device, 0, 0);
        data = device->methods->allocate(device, bytes);
        if (data && !had_error)
            hx_error_clear();
    }
    return (hx_block){data, data ? bytes : 0};
}

hx_block hx_pool_take(hx_device *device, size_t bytes, hx_secrecy secrecy)
{
    hx_pool *pool = device->pool;
    pthread_mutex_lock(&pool->lock);
    hx_block block = secrecy == HX_PUBLIC ? reuse(pool, bytes) : (hx_block){NULL, 0};
    if (!block.data)
        block = allocate(device, bytes);
    pool->used_bytes += block.bytes;
    pool->peak_used_bytes = HX_MAX(pool->peak_used_bytes, pool->used_bytes);
    pool->peak_held_bytes = HX_MAX(pool->peak_held_bytes, pool->used_bytes + pool->idle_bytes);
    pthread_mutex_unlock(&pool->lock);
    return block;
}

void hx_pool_return(hx_device *device, hx_block block, hx_secrecy secrecy)
{
    hx_pool *pool = device->pool;
    pthread_mutex_lock(&pool->lock);
    pool->used_bytes -= block.bytes;
    if (secrecy == HX_PUBLIC) {
        pool->idle[pool->idle_count++] = block;
        pool->idle_bytes += block.bytes;
        evict(device, HX_MAX(pool->peak_used_bytes, MIN_IDLE_CAP), MAX_IDLE_BLOCKS - 1);
    } else {
        device->methods->free(device, block.data, block.bytes);
    }
    pthread_mutex_unlock(&pool->lock);
}

size_t hx_device_bytes(const hx_device *device)
{
    if (!hx_check("device_bytes", device, &hx_device_class))
        return 0;
    pthread_mutex_lock(&device->pool->lock);
    size_t bytes = device->pool->used_bytes + device->pool->idle_bytes;
    pthread_mutex_unlock(&device->pool->lock);
    return bytes;
}

size_t hx_device_peak_bytes(const hx_device *device)
{
    if (!hx_check("device_peak_bytes", device, &hx_device_class))
        return 0;
    pthread_mutex_lock(&device->pool->lock);
    size_t bytes = device->pool->peak_held_bytes;
    pthread_mutex_unlock(&device->pool->lock);
    return bytes;
}

hx_status hx_device_trim(hx_device *device)
{
    if (!hx_check("device_trim", device, &hx_device_class))
        return hx_failure();
    hx_pool *pool = device->pool;
    pthread_mutex_lock(&pool->lock);
    evict(device, 0, 0);
    pool->peak_used_bytes = pool->peak_held_bytes = pool->used_bytes;
    pthread_mutex_unlock(&pool->lock);
    return HX_OK;
}
