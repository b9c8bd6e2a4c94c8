find_package(Threads REQUIRED)

file(GLOB page_files CONFIGURE_DEPENDS page/*)
add_custom_command(
  OUTPUT page.inc
  BYPRODUCTS page.html
  COMMAND "${CMAKE_COMMAND}" "-DPAGE_DIR=${CMAKE_CURRENT_SOURCE_DIR}/page" -DOUTPUT=page.inc -DHTML=page.html
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake"
  DEPENDS ${page_files} embed_page.cmake
  COMMENT "Embedding the report page"
  VERBATIM)
add_custom_target(highwater_page DEPENDS page.inc)

add_executable(highwater_cli main.cpp)
add_dependencies(highwater_cli highwater_page)
target_include_directories(highwater_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(highwater_cli PRIVATE highwater_bodies Threads::Threads)
set_target_properties(highwater_cli PROPERTIES OUTPUT_NAME highwater RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(HIGHWATER_INSTALL)
  install(TARGETS highwater_cli)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/page.html" DESTINATION "${CMAKE_INSTALL_DATADIR}/highwater")
endif()
