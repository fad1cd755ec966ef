package sample

fun greet() = library.twice { library.echo("hi") }
