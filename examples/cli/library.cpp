// The library's bodies, compiled once.
#include <highwater/src.hpp>
