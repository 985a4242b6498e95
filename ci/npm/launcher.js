#!/usr/bin/env node
// Runs the mcpconform program from the package for this platform.
'use strict';
const { spawn } = require('node:child_process');
const { constants } = require('node:os');
const path = require('node:path');
const { isatty } = require('node:tty');
const { version } = require('./package.json');

function fail(message) {
  console.error(`mcpconform: ${message}`);
  process.exit(2);
}

function findProgram() {
  const name = `mcpconform-${process.platform}-${process.arch}`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    fail(`the program for this platform is missing: install ${name}.tgz, which \`make dist\` writes`);
  }
  const installed = require(manifest).version;
  if (installed !== version) fail(`${name} is at ${installed} and the launcher at ${version}: install both from one \`make dist\``);
  return path.join(path.dirname(manifest), 'bin', process.platform === 'win32' ? 'mcpconform.exe' : 'mcpconform');
}

const program = spawn(findProgram(), process.argv.slice(2), { stdio: 'inherit' });

// The program must get each signal once, to stop its server and write its reports. A terminal
// sends Ctrl-C to both processes by itself.
const inTerminal = [0, 1, 2].some(isatty);
process.on('SIGINT', () => inTerminal || program.kill('SIGINT'));
for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => program.kill(signal));

program.on('error', (error) => fail(error.message));
program.on('exit', (status, signal) => process.exit(status ?? 128 + constants.signals[signal]));
