#include "pieces.h"
