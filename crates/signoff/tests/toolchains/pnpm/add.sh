pnpm add two
