vivace_unit_tests(daemon vivace-service)

add_executable(scripted-app scripted_app.c)
target_link_libraries(scripted-app PRIVATE vivace-static)
add_executable(scripted-consumer scripted_consumer.c)
target_link_libraries(scripted-consumer PRIVATE vivace-host)
