//! Internal to Signoff: the scripted model server and scratch repositories, for tests only.
