/** As in package.json. A test keeps them equal, so that no file need be read. */
export const VERSION = '0.3.0';
