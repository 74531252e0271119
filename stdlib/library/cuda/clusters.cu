// Clusters of blocks, from sm_90 on.

#for NAME, REGISTER in (Idx, clusterid) (GridDimInClusters, nclusterid) (RelativeBlockIdx, cluster_ctaid) (Dim, cluster_nctaid)
dim3 __cluster$NAME()
{
    unsigned x, y, z;
    asm("mov.u32 %0, %%$REGISTER.x;" : "=r"(x));
    asm("mov.u32 %0, %%$REGISTER.y;" : "=r"(y));
    asm("mov.u32 %0, %%$REGISTER.z;" : "=r"(z));
    return dim3(x, y, z);
}
#end

#for NAME, REGISTER in (RelativeBlockRank, cluster_ctarank) (SizeInBlocks, cluster_nctarank)
unsigned __cluster$NAME() { unsigned value; asm("mov.u32 %0, %%$REGISTER;" : "=r"(value)); return value; }
#end

unsigned __clusterDimIsSpecified()
{
    unsigned is;
    asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p; }" : "=r"(is));
    return is;
}

#for NAME, OPERATION in (arrive, arrive) (arrive_relaxed, arrive.relaxed) (wait, wait)
void __cluster_barrier_$NAME() { asm volatile("barrier.cluster.$OPERATION;" ::: "memory"); }
#end

void __threadfence_cluster() { asm volatile("fence.sc.cluster;" ::: "memory"); }

unsigned __cluster_query_shared_rank(const void *address)
{
    unsigned rank;
    asm("getctarank.u64 %0, %1;" : "=r"(rank) : "l"(address));
    return rank;
}

void *__cluster_map_shared_rank(const void *address, unsigned rank)
{
    unsigned long long mapped;
    asm("mapa.u64 %0, %1, %2;" : "=l"(mapped) : "l"(address), "r"(rank));
    return (void *)mapped;
}
