vivace_unit_tests(wire vivace-service)
