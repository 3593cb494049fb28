// fTetWild seeds its shuffles from std::random_device, and has no option for a seed. The process that runs it
// loads this library first, so that the device counts up from a given number instead. Nothing else loads it.
#include <random>

extern "C" {
unsigned int lissom_next_seed = 0;
}

#ifdef __GLIBCXX__
std::random_device::result_type std::random_device::_M_getval() { return lissom_next_seed++; }
#endif
