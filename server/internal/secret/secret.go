// Package secret makes, hashes and seals the values that must not be readable in the database.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

const keySize = 32

// New returns prefix followed by 64 random hex digits.
func New(prefix string) string {
	var random [keySize]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return prefix + hex.EncodeToString(random[:])
}

// Hash is the form in which a random token is stored and looked up.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Key seals values at rest.
type Key struct {
	aead cipher.AEAD
	mac  []byte
}

// ParseKey reads a key of 64 hex digits.
func ParseKey(text string) (*Key, error) {
	master, err := hex.DecodeString(text)
	if err != nil || len(master) != keySize {
		return nil, errors.New("the secret key must be 64 hex digits, as `openssl rand -hex 32` prints")
	}
	derived, err := hkdf.Key(sha256.New, master, nil, "obop seal and fingerprint", 2*keySize)
	if err != nil {
		return nil, fmt.Errorf("deriving keys: %w", err)
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, fmt.Errorf("preparing the cipher: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("preparing the cipher: %w", err)
	}
	return &Key{aead: aead, mac: derived[keySize:]}, nil
}

// Seal encrypts plain. place names where it is stored, such as "plan ID": the value
// opens nowhere else.
func (k *Key) Seal(place string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(place))
}

// Open decrypts what Seal returned for the same place.
func (k *Key) Open(place string, sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(place))
	if err != nil {
		return nil, fmt.Errorf("opening a sealed value, perhaps sealed under another OBOP_SECRET_KEY: %w", err)
	}
	return plain, nil
}

// Fingerprint identifies a guessable value without letting a reader of the database test guesses.
func (k *Key) Fingerprint(value []byte) string {
	sum := k.Fingerprinter()(value)
	return hex.EncodeToString(sum[:])
}

// Fingerprinter returns Fingerprint in bytes, for many values in one goroutine.
func (k *Key) Fingerprinter() func(value []byte) [16]byte {
	mac, sum := hmac.New(sha256.New, k.mac), make([]byte, 0, sha256.Size)
	return func(value []byte) [16]byte {
		mac.Reset()
		mac.Write(value)
		return [16]byte(mac.Sum(sum))
	}
}
