/** What scripts/lib/bundle.mjs supplies. */

/** The plain SIMD binary, gzipped, in base64. */
declare module '#inline-binary' {
  const text: string;
  export default text;
}

declare const PACKAGE_VERSION: string;
/** The version and a hash of the C++. The binaries carry it too. */
declare const BUILD_ID: string;
/** True in the inline entry, where no file name may attract a bundler. */
declare const IS_INLINE: boolean;
