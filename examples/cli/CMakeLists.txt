find_package(Threads REQUIRED)

file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page.inc
  COMMAND "${CMAKE_COMMAND}" "-DPAGE_DIR=${CMAKE_CURRENT_SOURCE_DIR}/page" -DOUTPUT=page.inc
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake"
  DEPENDS ${page_files} embed_page.cmake
  COMMENT "Embedding the report page"
  VERBATIM)
add_custom_target(highwater_page DEPENDS page.inc)

# The library's bodies are a file of their own, so that the two halves build side by side.
add_executable(highwater_cli main.cpp library.cpp)
target_compile_definitions(highwater_cli PRIVATE HIGHWATER_SEPARATE_COMPILATION)
add_dependencies(highwater_cli highwater_page)
target_include_directories(highwater_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(highwater_cli PRIVATE highwater::highwater highwater_warnings Threads::Threads)
# -O3 takes much longer to compile, and measures no faster.
target_compile_options(highwater_cli PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O2>")
set_target_properties(highwater_cli PROPERTIES OUTPUT_NAME highwater RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(HIGHWATER_INSTALL)
  install(TARGETS highwater_cli)
endif()
