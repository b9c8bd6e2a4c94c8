// The bodies of this folder alone. ../src.hpp says how to use it.
#pragma once

#include "../base/separate_compilation.hpp"
#include "impl/find_files.hpp"
#include "impl/read_catalog.hpp"
#include "impl/read_file.hpp"
#include "impl/read_modules.hpp"
#include "impl/write_file.hpp"
