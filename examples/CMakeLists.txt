foreach(name demo cnn_and_loop)
  add_executable(pdesc_${name} ${name}.cc)
  target_link_libraries(pdesc_${name} PRIVATE pdesc::pdesc)
endforeach()
