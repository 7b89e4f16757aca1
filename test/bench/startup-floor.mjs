// The floor for start-up: what any command line built on these two must load.
import "citty";
import "consola";
