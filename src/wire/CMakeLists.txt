# What both the SDK and the analysis library hold.
add_library(vivace-wire OBJECT proto_writer.c)
