# The extension module. A development build leaves an importable package in BUILD/python.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
nanobind_add_module(_core NB_STATIC STABLE_ABI NB_DOMAIN pdesc NB_SUPPRESS_WARNINGS ${binding_sources})
target_include_directories(_core PRIVATE .)
target_compile_definitions(_core PRIVATE PDESC_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE pdesc)
target_link_options(_core PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>")
pdesc_set_compile_options(_core)
pdesc_compile_by_layer(_core ${binding_sources})

if(SKBUILD)
  pdesc_install_bundled(_core pdesc pdesc/libs)
  pdesc_install_bundled(pdesc_cli pdesc/bin pdesc/libs)
  pdesc_install_completions(${SKBUILD_DATA_DIR}/share)
  install(FILES _pdesc_command.py DESTINATION . COMPONENT command)
else()
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY pdesc)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/pdesc)
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pdesc/*.py pdesc/*.pyi
       pdesc/py.typed pdesc/compat pdesc/utils pdesc/_get pdesc/_verify)
  foreach(part IN LISTS parts)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${part} ${CMAKE_CURRENT_BINARY_DIR}/${part} SYMBOLIC)
  endforeach()
endif()
