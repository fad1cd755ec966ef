#pragma once

#include "import/importer.h"

// Fills the trace's tables from the importer's batches, which it uses up.
bool vv_replay(vv_importer *importer, vv_error *error);
