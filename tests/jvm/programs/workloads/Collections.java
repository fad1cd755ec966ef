package workloads;

import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListeningExecutorService;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Guava's collections, cache, hashing and futures, with exceptions on the way. */
public class Collections {
  public static void main(String[] arguments) throws Exception {
    Multiset<String> words = TreeMultiset.create();
    LoadingCache<Integer, String> cache =
        CacheBuilder.newBuilder()
            .maximumSize(50)
            .build(CacheLoader.from(key -> Hashing.sha256().hashInt(1000 / key).toString()));
    for (int i = 0; i < 500; i++) {
      try {
        Splitter.fixedLength(16).split(cache.getUnchecked(i % 70)).forEach(words::add);
      } catch (UncheckedExecutionException e) {
        words.add(e.getCause().toString());
      }
    }
    System.out.println(words + " " + ImmutableSortedSet.copyOf(words).descendingSet().first());

    ListeningExecutorService pool =
        MoreExecutors.listeningDecorator(Executors.newFixedThreadPool(2));
    System.out.println(
        Futures.successfulAsList(
                pool.submit(() -> ImmutableList.of(1, 2).reverse()),
                pool.submit(() -> ImmutableList.of().get(1)))
            .get());
    MoreExecutors.shutdownAndAwaitTermination(pool, 1, TimeUnit.MINUTES);
  }
}
