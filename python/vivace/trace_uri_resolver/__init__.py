"""Finding traces by a URI, under the module names of Perfetto's client."""
