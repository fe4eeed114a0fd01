/* Texts along a line, of which the least important give way when it is short. */
#ifndef MISSTOP_UI_PIECES_H
#define MISSTOP_UI_PIECES_H

#include "canvas.h"

#endif
