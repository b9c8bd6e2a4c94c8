#pragma once

#include <string>

// Times each analysis of the largest module at a path, in this process.
void time_analyses(const std::string& path);

void time_profile(const std::string& path);
