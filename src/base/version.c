#include <heliox/base.h>

const char *hx_version(void)
{
    return HX_VERSION;
}
