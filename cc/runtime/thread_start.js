// An Emscripten library that hands each new pthread to js/loader. Emscripten's own start-up loads
// the whole glue into a worker by the glue's URL, which bundlers and CDNs break. The pool's
// threads call no JavaScript, so a worker of a few lines can run them.
addToLibrary({
  __pthread_create_js__deps: [],
  __pthread_create_js: (thread, attributes, routine, argument) => {
    const stackTop = {{{ makeGetValue('thread', C_STRUCTS.pthread.stack, '*') }}};
    Module['onThreadCreated']({ thread, stackTop, routine, argument });
    return 0;
  },

  // Nothing is proxied between threads, so the main thread needs no mailbox.
  _emscripten_thread_mailbox_await__deps: [],
  _emscripten_thread_mailbox_await: (thread) => {},

  $PThread__deps: ['_emscripten_thread_init'],
  $PThread__postset: '',
  $PThread: { tlsInitFunctions: [], threadInitTLS: () => PThread.tlsInitFunctions.forEach((init) => init()) },
});
