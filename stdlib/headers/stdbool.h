// C++ has these as keywords, which no built-in macro replaces.
#pragma aliases cstdbool
#define bool _Bool
#define true 1
#define false 0
#define __bool_true_false_are_defined 1
