#pragma aliases cstring memory.h strings.h time.h ctime ctype.h cctype wchar.h sys/types.h sys/time.h unistd.h errno.h
#include <stddef.h>
