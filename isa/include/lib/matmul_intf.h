// The Matmul class, as aicsim models it.
#include "isa/api/matmul/matmul.h"
