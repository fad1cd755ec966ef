package library

fun echo(word: String) = word.repeat(2)

inline fun <T> twice(make: () -> T): T {
    make()
    return make()
}
