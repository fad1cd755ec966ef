package workloads

import java.util.concurrent.Executors
import java.util.concurrent.TimeUnit
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*

/** Suspends three times, and is resumed on another thread than it began on. */
suspend fun hop(first: Thread): Boolean {
    repeat(3) { yield() }
    return Thread.currentThread() != first
}

fun locked(lock: Any, divisor: Int): Int =
    try {
        synchronized(lock) { 100 / divisor }
    } catch (e: Exception) {
        -1
    }

fun main() {
    val pool = Executors.newScheduledThreadPool(2)
    runBlocking(pool.asCoroutineDispatcher()) {
        val channel = Channel<Int>(4)
        launch {
            (1..200).forEach { channel.send(it) }
            channel.close()
        }
        println(channel.consumeAsFlow().map { it * it }.filter { it % 3 == 0 }.take(50).toList())
        println(runCatching { coroutineScope { async { error("boom") }.await() } })
        println(withTimeoutOrNull(5) { awaitCancellation() })
    }
    runBlocking {
        val here = Thread.currentThread()
        println(async(pool.asCoroutineDispatcher(), CoroutineStart.UNDISPATCHED) { hop(here) }.await())
    }
    println((0..5).map { locked(pool, it) })
    println(sequence { yieldAll("to be or not to be".split(Regex("\\s+"))) }.groupBy { it.length })
    pool.shutdown()
    pool.awaitTermination(1, TimeUnit.MINUTES)
}
