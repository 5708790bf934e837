test_unary_operations("float")
