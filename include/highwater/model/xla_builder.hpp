// Builds an XLA document.
#pragma once

#include "xla_document.hpp"
