// An Emscripten library, for the link. Emscripten's JavaScript is not shipped, so the binary need not
// export what only these functions of it call: proxying between threads, and a thread's exit.
/* global addToLibrary */
addToLibrary({
  $proxyToMainThread__deps: [],
  $invokeEntryPoint__deps: [],
  $checkMailbox__deps: [],
  $maybeExit__deps: [],
});
