/* Follows a kernel's source, and describes the kernel to the driver. */

/* The linker's bounds of .bss, where the static shared arrays lie. */
extern "C" __attribute__((visibility("hidden"))) unsigned char __bss_start[], _end[];

/* AddressSanitizer puts gaps between the arrays. */
extern "C" __attribute__((weak)) int __asan_address_is_poisoned(const volatile void *address);

/* Rounded down, so that the linker's padding does not count. */
static size_t standin_static_shared_bytes()
{
    size_t bytes = 0;
    for (unsigned char *at = __bss_start; at != _end; at++)
        bytes += !__asan_address_is_poisoned || !__asan_address_is_poisoned(at);
    return bytes / 64 * 64;
}

__attribute__((no_sanitize("address", "undefined"))) static void standin_begin_block(void *dynamic)
{
    standin_dynamic_shared = static_cast<decltype(standin_dynamic_shared)>(dynamic);
    for (volatile unsigned char *at = __bss_start; at != _end; at++)
        *at = STANDIN_POISON;
}

template <class T> static standin_module *standin_describe_kernel(void (*)(T))
{
    static_assert(sizeof(T) <= STANDIN_MAX_PARAMETER_BYTES, "the parameter is over 32,764 bytes");
    standin.max_threads = standin_max_threads(0);
    standin.parameter_bytes = sizeof(T);
    standin.static_shared_bytes = standin_static_shared_bytes();
    standin.begin_block = standin_begin_block;
    standin.run_thread = [](const void *parameter) {
        hx_kernel(*static_cast<const T *>(parameter));
    };
    return &standin;
}

extern "C" __attribute__((visibility("default"))) standin_module *standin_describe()
{
    return standin_describe_kernel(hx_kernel);
}
