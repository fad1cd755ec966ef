vivace_unit_tests(sql vivace-trace)
