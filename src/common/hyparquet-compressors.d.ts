// The package has types only for its entry, which exports the functions of its other files.
declare module 'hyparquet-compressors/src/*' {
  export * from 'hyparquet-compressors';
}
