// The one file that compiles the C interface.
#include <highwater/c/src.hpp>
