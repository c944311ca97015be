// From C++, the calls link, and HX_AUTO and the macros for options work.
#include <heliox/heliox.h>

int main()
{
    HX_AUTO hx_params *params = hx_params_from_config(HX_CONFIG(.log_n = 13, .depth = 1));
    return hx_params_slots(params) == 4096 ? 0 : 1;
}
