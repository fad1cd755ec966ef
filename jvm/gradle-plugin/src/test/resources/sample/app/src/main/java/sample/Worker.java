package sample;

class Worker extends Thread {}
