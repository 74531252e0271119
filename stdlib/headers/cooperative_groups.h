#pragma aliases cooperative_groups/reduce.h cooperative_groups/scan.h cooperative_groups/memcpy_async.h
#define _COOPERATIVE_GROUPS_H_
