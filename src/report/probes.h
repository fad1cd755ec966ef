#pragma once

#include "report/page.h"

// The text report's section on probe cost; nothing for a trace that states none.
void vv_write_probes(vv_page *page, const vv_analysis *analysis);
