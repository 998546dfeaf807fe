// The groups into which a block's threads can be divided.
#pragma once

#include "isa/api/simt/groups.h"
#include "simt_api/asc_simt.h"
